package lab

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"io"
	"log"
	"net"
	"net/http"
	"time"
)

// certificate is self-signed for 127.0.0.1, and serves every listener of a lab.
type certificate struct {
	pem, keyPEM []byte
	pair        tls.Certificate
}

func newCertificate() (certificate, error) {
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	if err != nil {
		return certificate{}, err
	}
	template := &x509.Certificate{
		Subject:     pkix.Name{CommonName: "lab"},
		IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		NotBefore:   time.Now().Add(-time.Hour), NotAfter: time.Now().AddDate(0, 1, 0),
		KeyUsage: x509.KeyUsageDigitalSignature | x509.KeyUsageCertSign,
		IsCA:     true, BasicConstraintsValid: true,
	}
	der, err := x509.CreateCertificate(rand.Reader, template, template, key.Public(), key)
	if err != nil {
		return certificate{}, err
	}
	keyDER, err := x509.MarshalECPrivateKey(key)
	return certificate{
		pem:    pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: der}),
		keyPEM: pem.EncodeToMemory(&pem.Block{Type: "EC PRIVATE KEY", Bytes: keyDER}),
		pair:   tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key},
	}, err
}

// Clients that are cut off or killed on purpose would fill the log.
var silent = log.New(io.Discard, "", 0)

// serve listens on loopback until the test ends, and returns the URL. It speaks
// HTTP/1.1 only, so that a fault that cuts a connection hits one request.
func (l *Lab) serve(handler http.Handler, cert *certificate) string {
	l.t.Helper()
	listener, err := net.Listen("tcp", loopback(0))
	l.must(err)
	scheme := "http://"
	if cert != nil {
		scheme = "https://"
		listener = tls.NewListener(listener, &tls.Config{Certificates: []tls.Certificate{cert.pair}})
	}
	server := &http.Server{Handler: handler, ErrorLog: silent, ReadHeaderTimeout: time.Minute}
	served := make(chan error)
	go func() { served <- server.Serve(listener) }()
	l.t.Cleanup(func() {
		closeErr := server.Close()
		if err := <-served; closeErr != nil || !errors.Is(err, http.ErrServerClosed) {
			l.t.Logf("lab: server on %s: %v", listener.Addr(), errors.Join(err, closeErr))
		}
	})
	return scheme + listener.Addr().String()
}

func reply(w http.ResponseWriter, status int, contentType string, body []byte) {
	w.Header().Set("Content-Type", contentType)
	w.WriteHeader(status)
	_, _ = w.Write(body) // fails only when the client has gone
}
