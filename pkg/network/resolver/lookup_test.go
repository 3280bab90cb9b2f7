package resolver

import (
	"net"
	"strings"
	"testing"
)

func TestALookupAsksTheGivenServerAlone(t *testing.T) {
	server, err := net.ListenPacket("udp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer func() { _ = server.Close() }()
	go func() {
		packet := make([]byte, 512)
		for {
			n, client, err := server.ReadFrom(packet)
			if err != nil {
				return
			}
			packet[2], packet[3] = 0x81, 0x82 // The question comes back as a server's failure.
			_, _ = server.WriteTo(packet[:n], client)
		}
	}()
	err = lookUp(t.Context(), server.LocalAddr().String(), "kubernetes.default.svc.cluster.local")
	if err == nil || !strings.HasSuffix(err.Error(), "cluster.local: server misbehaving") {
		t.Errorf("got %v", err)
	}
}
