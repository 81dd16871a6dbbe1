package tools

// The programs that come from conda-forge when they are not installed.
var (
	// Terraform has had actions and list resources since 1.14.
	Terraform = Tool{
		Name: "terraform", VersionArg: "version", Minimum: "1.14",
		Pinned: "1.15.5", Install: condaForge("terraform"),
		Homepage: "https://developer.hashicorp.com/terraform/install",
	}
	// OpenTofu has had ephemeral values since 1.11.
	OpenTofu = Tool{
		Name: "tofu", VersionArg: "version", Minimum: "1.11",
		Pinned: "1.11.5", Install: condaForge("opentofu"),
		Homepage: "https://opentofu.org/docs/intro/install",
	}
	GolangciLint = Tool{
		Name: "golangci-lint", VersionArg: "version", Minimum: "2.12",
		Pinned: "2.12.2", Install: condaForge("golangci-lint"),
		Homepage: "https://golangci-lint.run",
	}
	Actionlint = Tool{
		Name: "actionlint", VersionArg: "-version", Minimum: "1.7",
		Pinned: "1.7.12", Install: condaForge("actionlint"),
		Homepage: "https://github.com/rhysd/actionlint",
	}
	GoReleaser = Tool{
		Name: "goreleaser", VersionArg: "--version", Minimum: "2.6",
		Pinned: "2.11.2", Install: condaForge("goreleaser"),
		Homepage: "https://goreleaser.com/install",
	}
	// Java runs Conductor. A new enough JDK often sits beside an older default one.
	Java = Tool{
		Name: "java", VersionArg: "-version", Minimum: "21",
		Elsewhere: []string{
			"$JAVA_HOME/bin",
			"/usr/lib/jvm/*/bin",
			"/Library/Java/JavaVirtualMachines/*/Contents/Home/bin",
			"/opt/homebrew/opt/openjdk*/bin",
			"$HOME/.sdkman/candidates/java/*/bin",
		},
		Pinned: "21", Install: condaForge("openjdk"),
		Homepage: "https://adoptium.net",
	}
	// PostgreSQL is the server program. Its folder also holds initdb and pg_isready.
	PostgreSQL = Tool{
		Name: "postgres", VersionArg: "--version", Minimum: "14",
		Elsewhere: []string{"/usr/lib/postgresql/*/bin", "/opt/homebrew/opt/postgresql*/bin"},
		Pinned:    "17", Install: condaForge("postgresql"),
		Homepage: "https://www.postgresql.org/download",
	}
	// Maven downloads Conductor.
	Maven = Tool{
		Name: "mvn", VersionArg: "--version", Minimum: "3.6.3",
		Pinned: "3.9", Install: condaForge("maven"),
		Homepage: "https://maven.apache.org/install.html",
	}
)
