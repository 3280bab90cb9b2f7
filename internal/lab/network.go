package lab

import (
	"context"
	"fmt"
	"log"
	"net"
	"net/netip"
	"os"
	"strings"

	"golang.org/x/net/dns/dnsmessage"

	"pinion/internal/lab/command"
)

const bridge = "lab0"

// ip runs several ip commands in one process.
func ip(ctx context.Context, options []string, lines ...string) error {
	cmd := command.New(ctx, "ip", append(options, "-batch", "-")...)
	cmd.Stdin = strings.NewReader(strings.Join(lines, "\n") + "\n")
	if _, err := command.Output(cmd); err != nil {
		return fmt.Errorf("%s: %w", strings.Join(lines, "; "), err)
	}
	return nil
}

func createNetwork(ctx context.Context) error {
	// A router with no route answers "unreachable" at once, where a plain host
	// would stay silent. These settings belong to the lab's namespace alone.
	for name, value := range map[string]string{"ipv4/ip_forward": "1", "ipv4/icmp_ratemask": "0", "ipv6/conf/all/forwarding": "1"} {
		if err := os.WriteFile("/proc/sys/net/"+name, []byte(value), 0o644); err != nil {
			return err
		}
	}
	return ip(ctx, nil,
		"link set lo up",
		"link add "+bridge+" address 52:54:00:99:00:01 type bridge",
		"address add "+Gateway+"/24 dev "+bridge,
		"address add "+Gateway6+"/64 dev "+bridge+" nodad",
		"link set "+bridge+" up")
}

// serveDNS is the nodes' resolver, and so CoreDNS's upstream. It knows the nodes and denies every other name.
func serveDNS() error {
	conn, err := net.ListenPacket("udp4", Gateway+":53")
	if err != nil {
		return err
	}
	go func() {
		packet := make([]byte, 4096)
		for {
			n, from, err := conn.ReadFrom(packet)
			if err != nil {
				log.Printf("dns: %v", err)
				return
			}
			if answer, err := answerDNS(packet[:n]); err == nil {
				_, _ = conn.WriteTo(answer, from) // the client asks again
			}
		}
	}()
	return nil
}

func answerDNS(query []byte) ([]byte, error) {
	var parser dnsmessage.Parser
	header, err := parser.Start(query)
	if err != nil {
		return nil, err
	}
	question, err := parser.Question()
	if err != nil {
		return nil, err
	}
	reply := dnsmessage.Message{
		Header:    dnsmessage.Header{ID: header.ID, Response: true, Authoritative: true, RecursionDesired: header.RecursionDesired, RecursionAvailable: true},
		Questions: []dnsmessage.Question{question},
	}
	if nodes, err := ParseNodes(strings.ToLower(strings.TrimSuffix(question.Name.String(), "."))); err != nil {
		reply.RCode = dnsmessage.RCodeNameError
	} else if question.Type == dnsmessage.TypeA {
		reply.Answers = []dnsmessage.Resource{{
			Header: dnsmessage.ResourceHeader{Name: question.Name, Class: dnsmessage.ClassINET, TTL: 60},
			Body:   &dnsmessage.AResource{A: netip.MustParseAddr(nodes[0].Address()).As4()},
		}}
	}
	return reply.Pack()
}
