package testenv

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"strconv"
	"syscall"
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
	sign, err := new(net.ListenConfig).ListenPacket(ctx, "udp", "127.0.0.1:"+strconv.Itoa(port))
	if err != nil {
		return err
	}
	go func() {
		<-ctx.Done()
		_ = sign.Close()
	}()

	return bindAndRelease(port)
}

// bindAndRelease does not listen. A process that is being started holds a copy of every socket for a moment, and the
// copy of a listening one would keep the server out.
func bindAndRelease(port int) error {
	socket, err := syscall.Socket(syscall.AF_INET, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	syscall.CloseOnExec(socket)
	return errors.Join(
		syscall.SetsockoptInt(socket, syscall.SOL_SOCKET, syscall.SO_REUSEADDR, 1),
		syscall.Bind(socket, &syscall.SockaddrInet4{Port: port, Addr: [4]byte{127, 0, 0, 1}}),
		syscall.Close(socket),
	)
}
