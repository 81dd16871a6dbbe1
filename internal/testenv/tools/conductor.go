package tools

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
)

// ConductorVersion is the release of the Conductor server that the provider is tested against.
const ConductorVersion = "3.32.3"

const (
	conductorArtifact = "org.conductoross:conductor-server:" + ConductorVersion + ":jar:boot"
	conductorJarName  = "conductor-server-" + ConductorVersion + "-boot.jar"
	conductorSHA256   = "6b1615a5beb82bbbfa05219d0f1b84440aa8c0bef1371662803ef5588d7d507b"
)

// ConductorJar returns the Conductor server's jar, downloading it first if need be.
// The jar is unpacked, which makes it boot about four times faster.
func ConductorJar(ctx context.Context) (string, error) {
	dir, err := cached(ctx, "conductor-"+ConductorVersion, installConductor)
	return filepath.Join(dir, conductorJarName), err
}

func installConductor(ctx context.Context, dir string) error {
	java, err := Java.Path(ctx)
	if err != nil {
		return err
	}
	downloads := dir + ".download"
	if err := os.MkdirAll(downloads, 0o750); err != nil {
		return err
	}
	defer os.RemoveAll(downloads)

	if err := download(ctx, conductorArtifact, downloads, java); err != nil {
		return err
	}
	jar := filepath.Join(downloads, conductorJarName)
	if err := verify(jar, conductorSHA256); err != nil {
		return err
	}
	return Run(exec.CommandContext(ctx, java, "-Djarmode=tools", "-jar", jar, "extract", "--destination", dir))
}

// download runs Maven on the system's default JDK, however old, because that one trusts the system's certificates.
func download(ctx context.Context, artifact, dir, fallbackJava string) error {
	maven, err := Maven.Path(ctx)
	if err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, maven, "--batch-mode", "--quiet", "dependency:copy",
		"-Dartifact="+artifact, "-DoutputDirectory="+dir)
	cmd.Dir = dir
	if exec.CommandContext(ctx, "java", "-version").Run() != nil {
		java, err := filepath.EvalSymlinks(fallbackJava)
		if err != nil {
			return err
		}
		cmd.Env = append(os.Environ(), "JAVA_HOME="+filepath.Dir(filepath.Dir(java)))
	}
	return Run(cmd)
}

func verify(path, want string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()

	hash := sha256.New()
	if _, err := io.Copy(hash, file); err != nil {
		return err
	}
	if got := hex.EncodeToString(hash.Sum(nil)); got != want {
		return fmt.Errorf("%s has SHA-256 %s, not %s: remove it from Maven's local repository and try again",
			filepath.Base(path), got, want)
	}
	return nil
}
