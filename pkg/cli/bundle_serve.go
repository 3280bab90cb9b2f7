package cli

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pinion/pkg/cli/bundle"
)

type bundleServeOptions struct {
	listen, certFile, keyFile string
	allowPrivate              bool
}

func newBundleServeCommand() *cobra.Command {
	var opts bundleServeOptions
	cmd := &cobra.Command{
		Use:   "serve DIR...",
		Short: "Offer bundles as the file mirror and the registry",
		Long: `Check bundles against their sums, then offer them, read-only and on one port, as the
file mirror and the image registry. Where two hold the same name, the first wins.
It asks for no login, so images that needed one are offered only with --allow-private.`,
		Example: "  pinion bundle serve site-a --listen 10.0.0.5:5000",
		Args:    cobra.MinimumNArgs(1),
		RunE:    opts.run,
	}
	cmd.Flags().StringVar(&opts.listen, "listen", ":5000", "the `address` to listen on")
	cmd.Flags().StringVar(&opts.certFile, "tls-cert", "", "serve HTTPS with this PEM certificate `file`")
	cmd.Flags().StringVar(&opts.keyFile, "tls-key", "", "the PEM `file` with that certificate's key")
	cmd.Flags().BoolVar(&opts.allowPrivate, "allow-private", false, "offer images that needed a login to all who can reach the address")
	cmd.MarkFlagsRequiredTogether("tls-cert", "tls-key")
	return cmd
}

func (o *bundleServeOptions) run(cmd *cobra.Command, dirs []string) error {
	var files []bundle.File
	for _, dir := range dirs {
		b, err := bundle.Open(dir)
		if err != nil {
			return err
		}
		if err := o.checkAudience(b, cmd.Flags().Changed("listen")); err != nil {
			return err
		}
		files = append(files, b.Files...)
		cmd.PrintErrf("Checking %d files and %d images in %s\n", len(b.Files), len(b.Images), dir)
		if err := b.Verify(); err != nil {
			return err
		}
	}
	handler, err := bundle.Serve(dirs...)
	if err != nil {
		return err
	}
	listener, err := o.listener(cmd.Context())
	if err != nil {
		return err
	}
	server := &http.Server{Handler: handler, ReadHeaderTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(cmd.Context(), func() { _ = server.Close() })

	scheme, address := "https", bundleAdvertised(listener.Addr())
	if o.certFile == "" {
		scheme = "http"
	}
	_, _ = fmt.Fprintf(cmd.OutOrStdout(), "Serving until interrupted. In the inventory, set:\n\n  files_repo: \"%s://%s\"\n%s",
		scheme, address, bundleRegistryVars(address, scheme == "http")+bundleChecksumVars(files))
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

// checkAudience keeps what the operator's logins gave access to off the network, unless the operator asks.
func (o *bundleServeOptions) checkAudience(b *bundle.Bundle, choseAddress bool) error {
	host, _, _ := net.SplitHostPort(o.listen) // Listening reports an address that does not parse.
	switch private, known := b.PrivateImages(); {
	case o.allowPrivate, host == "localhost", net.ParseIP(host).IsLoopback():
	case len(private) > 0:
		return fmt.Errorf("%s holds images that needed a login, and anyone who can reach %s could pull them: %s; give --allow-private to offer them",
			b.Dir, o.listen, strings.Join(private, ", "))
	case !known && !choseAddress:
		return fmt.Errorf("%s does not say whether its images needed a login; name an address with --listen, or give --allow-private to offer them on every interface", b.Dir)
	}
	return nil
}

func (o *bundleServeOptions) listener(ctx context.Context) (net.Listener, error) {
	var config *tls.Config
	if o.certFile != "" {
		certificate, err := tls.LoadX509KeyPair(o.certFile, o.keyFile)
		if err != nil {
			return nil, fmt.Errorf("--tls-cert and --tls-key: %w", err)
		}
		config = &tls.Config{Certificates: []tls.Certificate{certificate}, MinVersion: tls.VersionTLS12}
	}
	listener, err := new(net.ListenConfig).Listen(ctx, "tcp", o.listen)
	if err != nil {
		return nil, fmt.Errorf("%w; choose another address with --listen", err)
	}
	if config != nil {
		listener = tls.NewListener(listener, config)
	}
	return listener, nil
}

// bundleAdvertised is the address that hosts should dial: this machine's name, where it listens on all.
func bundleAdvertised(addr net.Addr) string {
	if tcp, ok := addr.(*net.TCPAddr); ok && tcp.IP.IsUnspecified() {
		if name, err := os.Hostname(); err == nil {
			return net.JoinHostPort(name, strconv.Itoa(tcp.Port))
		}
	}
	return addr.String()
}
