package testenv

import (
	"net"
	"strconv"
	"testing"
)

func TestAFreePortIsKeptForItsServer(t *testing.T) {
	t.Parallel()
	port, err := FreePort(t.Context())
	Check(t, err)
	if reservePort(t.Context(), port) == nil {
		t.Errorf("port %d was handed out twice", port)
	}
	listener, err := new(net.ListenConfig).Listen(t.Context(), "tcp", "127.0.0.1:"+strconv.Itoa(port))
	Check(t, err)
	defer listener.Close()
	if bindAndRelease(port) == nil {
		t.Errorf("port %d counts as free while a server listens on it", port)
	}
}
