package agent

import (
	"regexp"
	"slices"
	"strings"

	"github.com/google/uuid"

	"terraform-provider-agentplane/internal/document"
)

// Terraform tells no provider which values are sensitive, so text that is quoted in a plan is judged by its looks.

const secretLabel = `(?i:pass(?:word|wd|phrase)|secret|token|(?:api|access|private|secret)[ _-]?key)`

var (
	secretKey = regexp.MustCompile(secretLabel + `$`)
	// secretInText has one group for each form, around the secret itself. A leading $ is a reference to one.
	secretInText = regexp.MustCompile(strings.Join([]string{
		`://([^\s/?#]+)@`,
		`[?&](?i:key|sig|code|auth)=([^\s"'&$][^\s"'&]*)`,
		`[?&][\w.-]+=([^\s"'&${][^\s"'&]{11,})`,
		secretLabel + `["']?\s*[:=]\s*["']?([^\s"'&$][^\s"'&]*)`,
		`(?:Bearer|` + secretLabel + ` is) ["']?([^\s"'$][^\s"']{5,})`,
	}, "|"))
	longWord = regexp.MustCompile(`[\w+-]{16,}=*`)
	// writtenWord is a name as people write one, such as getOrderV2 or mixtral-8x7b-instruct, and as no random key turns out.
	writtenWord = regexp.MustCompile(`^(?:(?:(?:[A-Z]*[a-z]{2,})*[A-Z]*\d*[[:alpha:]]?|[[:alnum:]]{1,5})(?:[_+-]|$))+$`)
)

// holdsSecret reports a value that is a secret as a whole, because of where it stands.
func holdsSecret(path document.Path, value *document.Value) bool {
	inHeaders := slices.ContainsFunc(path, func(step document.Step) bool { return step.Key == "headers" })
	return value != nil && value.Text != "" && !secretReference.MatchString(value.Text) &&
		(inHeaders || secretKey.MatchString(path.KeyFromEnd(0)))
}

// LooksSecret reports a text with something like a credential in it.
func LooksSecret(text string) bool { return withoutSecrets(text) != text }

// withoutSecrets masks the parts of a text that look like credentials.
func withoutSecrets(text string) string {
	var masked strings.Builder
	maskGenerated := func(part string) {
		masked.WriteString(longWord.ReplaceAllStringFunc(part, func(word string) string {
			if writtenWord.MatchString(word) && uuid.Validate(word) != nil {
				return word
			}
			return Masked
		}))
	}
	done := 0
	for _, match := range secretInText.FindAllStringSubmatchIndex(text, -1) {
		secret := slices.DeleteFunc(match[2:], func(index int) bool { return index < 0 })
		maskGenerated(text[done:secret[0]])
		masked.WriteString(Masked)
		done = secret[1]
	}
	maskGenerated(text[done:])
	return masked.String()
}
