package testenv

import (
	"context"
	"math/rand/v2"
	"net"
	"strconv"
)

// A server binds its port long after the port was chosen. These ports lie below those that Linux and macOS hand out
// by themselves, so no other test's listener takes one in the meantime and is mistaken for the server.
const firstPort, portCount = 20000, 12000

// FreePort returns a loopback port that nothing listens on. No other caller, in any process, gets it until ctx ends.
func FreePort(ctx context.Context) (port int, err error) {
	for range 100 {
		port = firstPort + rand.IntN(portCount)
		if err = reservePort(ctx, port); err == nil {
			break
		}
	}
	return port, err
}

// reservePort checks that a TCP port is free, and holds the UDP port of that number as a sign to other callers.
func reservePort(ctx context.Context, port int) error {
	var config net.ListenConfig
	address := "127.0.0.1:" + strconv.Itoa(port)
	sign, err := config.ListenPacket(ctx, "udp", address)
	if err != nil {
		return err
	}
	go func() {
		<-ctx.Done()
		_ = sign.Close()
	}()

	listener, err := config.Listen(ctx, "tcp", address)
	if err != nil {
		return err
	}
	return listener.Close()
}
