package testenv

import (
	"crypto/ecdsa"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/tls"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httptest"
	"time"
)

// LoopbackName is a second name for a [StartTLS] server, which Go does not exempt from HTTPS_PROXY as it does localhost.
const LoopbackName = "conductor.localhost"

// TLSServer has a certificate from a CA of its own, and wants one from each client.
type TLSServer struct {
	*httptest.Server
	CACertPEM, ClientCertPEM, ClientKeyPEM string
}

// StartTLS serves a handler, such as a [Proxy], over HTTPS until the test ends.
func StartTLS(t T, handler http.Handler) TLSServer {
	t.Helper()
	ca := issue(t, nil, &x509.Certificate{IsCA: true, BasicConstraintsValid: true, KeyUsage: x509.KeyUsageCertSign})
	own := issue(t, &ca, &x509.Certificate{DNSNames: []string{LoopbackName}, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)}})
	client := issue(t, &ca, &x509.Certificate{ExtKeyUsage: []x509.ExtKeyUsage{x509.ExtKeyUsageClientAuth}})
	clientKey, err := x509.MarshalPKCS8PrivateKey(client.PrivateKey)
	Check(t, err)

	server := httptest.NewUnstartedServer(handler)
	server.EnableHTTP2, server.Config.ErrorLog = true, log.New(io.Discard, "", 0)
	server.TLS = &tls.Config{Certificates: []tls.Certificate{own}, ClientAuth: tls.RequireAndVerifyClientCert, ClientCAs: x509.NewCertPool()}
	server.TLS.ClientCAs.AddCert(ca.Leaf)
	server.StartTLS()
	t.Cleanup(server.Close)

	encode := func(kind string, der []byte) string {
		return string(pem.EncodeToMemory(&pem.Block{Type: kind, Bytes: der}))
	}
	return TLSServer{
		Server: server, CACertPEM: encode("CERTIFICATE", ca.Leaf.Raw),
		ClientCertPEM: encode("CERTIFICATE", client.Leaf.Raw), ClientKeyPEM: encode("PRIVATE KEY", clientKey),
	}
}

// issue signs a certificate, with its own key if there is no issuer.
func issue(t T, issuer *tls.Certificate, template *x509.Certificate) tls.Certificate {
	t.Helper()
	key, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	Check(t, err)
	template.Subject = pkix.Name{CommonName: Name("certificate")}
	template.NotBefore, template.NotAfter = time.Now().Add(-time.Hour), time.Now().Add(24*time.Hour)
	if issuer == nil {
		issuer = &tls.Certificate{Leaf: template, PrivateKey: key}
	}
	der, err := x509.CreateCertificate(rand.Reader, template, issuer.Leaf, key.Public(), issuer.PrivateKey)
	Check(t, err)
	leaf, err := x509.ParseCertificate(der)
	Check(t, err)
	return tls.Certificate{Certificate: [][]byte{der}, PrivateKey: key, Leaf: leaf}
}
