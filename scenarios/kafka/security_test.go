//go:build unix

package kafka

import (
	"crypto/x509"
	"encoding/pem"
	"fmt"
	"net/http/httptest"
	"net/netip"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/portent-cep/portent/internal/testservice"
)

func TestTLSAndSASL(t *testing.T) {
	broker := testservice.OwnKafka(t)
	t.Parallel()
	write := func(name, text string) string {
		path := filepath.Join(broker.Folder, name)
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	// The standard library's test certificate is for 127.0.0.1.
	donor := httptest.NewTLSServer(nil)
	donor.Close()
	key, err := x509.MarshalPKCS8PrivateKey(donor.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	certificate := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: donor.Certificate().Raw}))
	write("tls.pem", string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))+certificate)
	write("password", "open-sesame")
	broker.Start()

	r, plain := rigOn(t, broker.Address), netip.MustParseAddrPort(broker.Address)
	flags := []string{r.rules("watch"), in, out, "--log-level=debug", "--kafka-user=portent", fmt.Sprint("--kafka=", plain.Addr(), ":", plain.Port()+1)}
	trust := "--kafka-tls-ca=" + write("ca.pem", certificate)
	right, wrong := "--kafka-password-file="+write("right", "\uFEFFopen-sesame\r\n"), "--kafka-password-file="+write("wrong", "shut-sesame")
	launch := func(more ...string) server {
		s := r.launch(slices.Concat(flags, more)...)
		t.Cleanup(func() {
			if strings.Contains(s.Log(), "sesame") {
				t.Errorf("the log has a password: %s", s.Log())
			}
		})
		return s
	}
	var want []string
	for i, mechanism := range []string{"PLAIN", "scram-sha-256", "SCRAM-SHA-512"} {
		launch(trust, wrong, "--kafka-sasl", mechanism).ends(1, "cannot use Kafka", "Authentication failed")
		s := launch(trust, right, "--kafka-sasl", mechanism)
		r.same(true, s.Reaches(s.Ready))
		r.produce("@in", 0, event("C", mechanism, i))
		want = append(want, fmt.Sprint("Seen ", mechanism, " ", i))
		r.expect(want...)
		r.same(0, s.Stop())
	}
	launch("--kafka-tls", right, "--kafka-sasl=PLAIN").ends(1, "cannot use Kafka", "certificate")
}
