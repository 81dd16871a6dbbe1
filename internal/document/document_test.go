package document_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"terraform-provider-agentplane/internal/document"
)

func parse(t *testing.T, text string) *document.Value {
	t.Helper()
	value, err := document.Parse(text)
	if err != nil {
		t.Fatalf("Parse(%q): %v", text, err)
	}
	return value
}

func TestParseReadsFilesAsPeopleSaveThem(t *testing.T) {
	const want = `{"name":"支援","text":"a 😀\nb\n","tools":[{"z":1,"a":true},{"z":1,"a":false}]}`
	const clean = "name: 支援\ntext: |\n  a 😀\n  b\ntools:\n  - z: 1\n    a: true\n  - z: 1\n    a: false\n"
	escapedJSON := "{\n\t\"name\": \"\\u652f\\u63f4\",\n\t\"text\": \"a \\ud83d\\ude00\\nb\\n\",\n\t\"tools\": [{\"z\":1,\"a\":true},{\"z\":1,\"a\":false}]\n}"
	for name, text := range map[string]string{
		"clean":              clean,
		"byte order mark":    "\ufeff" + clean,
		"CRLF":               strings.ReplaceAll(clean, "\n", "\r\n"),
		"comments":           "# header\n" + strings.Replace(clean, "z: 1", "z: 1 # why", 1),
		"document markers":   "---\n" + clean + "...\n",
		"version directive":  "# header\n%YAML 1.2\n---\n" + clean,
		"closing marker":     "---\n" + clean + "---\n",
		"anchors":            "name: 支援\ntext: \"a 😀\\nb\\n\"\ntools:\n  - &t {z: 1, a: true}\n  - <<: *t\n    a: false\n",
		"JSON":               want,
		"JSON from Python":   escapedJSON,
		"JSON from Windows":  "\ufeff" + strings.ReplaceAll(escapedJSON, "\n", "\r\n"),
		"JSON, with a comma": strings.Replace(want, "]}", ",],}", 1),
	} {
		if got := string(parse(t, text).JSON()); got != want {
			t.Errorf("%s: got %s", name, got)
		}
	}
}

func TestParseKeepsScalarsAsMeant(t *testing.T) {
	got := parse(t, "a: no\nb: 2027-01-02\nc: 1.10\nd: 0x10\ne: ~\n200: .5\nf: 12345678901234567890123\ng: True\nh: '007'\ni: 12:30")
	const want = `{"a":"no","b":"2027-01-02","c":1.10,"d":16,"e":null,"200":0.5,"f":12345678901234567890123,"g":true,"h":"007","i":"12:30"}`
	if string(got.JSON()) != want {
		t.Errorf("got %s", got.JSON())
	}
}

func TestParseRefusesWithTheLine(t *testing.T) {
	bomb := []string{"a0: &a0 [x, x, x, x, x, x, x, x, x]"}
	for i := 1; i < 30; i++ {
		bomb = append(bomb, fmt.Sprintf("a%d: &a%[1]d [%s]", i, strings.Repeat(fmt.Sprintf("*a%d,", i-1), 9)))
	}
	deep := strings.Repeat("[", document.MaxDepth+1) + strings.Repeat("]", document.MaxDepth+1)
	for _, c := range []struct{ text, want string }{
		{"a: 1\nb: 2\na: 3\n", `line 3: the key "a" appears twice`},
		{"{\n\"x\": {\"a\": 1,\n\"a\": 2}}", `line 3: the key "a" appears twice`},
		{"a: 1\n---\nb: 2\n", "line 2: a second document"},
		{"a: 1\nb: [1, 2\nc: 3\n", "line 2"},
		{"a:\n\t- 1\n", "line 2 is indented with a tab"},
		{"a:\u00a01\nb: 2\n", "line 1 has a no-break space"},
		{"```yaml\na: 1\n```\n", "line 1 has a Markdown fence"},
		{"// note\n{\n\"a\": 1\n}", "line 1 has a comment"},
		{"{\"a\": 1\n \"b\": 2}", "line 2"},
		{"a: 1\nb: *missing\n", "line 2"},
		{"a: 1\nb: !include x.md\n", "line 2: the tag !include"},
		{"a: 1\nb: {{ name }}\n", "line 2: a key must be text"},
		{"zip: 01234\n", "line 1: 01234 could be text"},
		{"a: .inf\n", "line 1: .inf is not a number"},
		{"a: 1\n<<: 5\n", "line 2: << can merge only objects"},
		{"# nothing\n", "empty"},
		{"", "empty"},
		{deep, "deeper than the limit of 200"},
		{"a: " + deep, "deeper than the limit of 200"},
		{"a: &a [*a]", "deeper than the limit of 200"},
		{strings.Join(bomb, "\n"), "aliases written out"},
		{"a: " + strings.Repeat("x", document.MaxBytes), "larger than the limit of 4 MiB"},
	} {
		if _, err := document.Parse(c.text); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("Parse(%.40q) = %v, want %q", c.text, err, c.want)
		}
	}
	parse(t, deep[1:len(deep)-1])
}

func TestEqual(t *testing.T) {
	for _, c := range []struct {
		a, b string
		want bool
	}{
		{`{"a":1,"b":2}`, `{"b":2,"a":1}`, true},
		{`[0, 1, 100, 0.1]`, `[0.0, 1.0, 1e2, 0.10]`, true},
		{`"\u00e9"`, `"e\u0301"`, true},
		{`[1,2]`, `[2,1]`, false},
		{`9007199254740993`, `9007199254740992`, false},
		{`"1"`, `1`, false},
		{`{"a":null}`, `{}`, false},
	} {
		a, b := parse(t, c.a), parse(t, c.b)
		if document.Equal(a, b) != c.want || (a.Hash() == b.Hash()) != c.want || (len(document.Diff(a, b)) == 0) != c.want {
			t.Errorf("%s and %s: want equal = %t", c.a, c.b, c.want)
		}
	}
}

func TestDiffPairsNamedItems(t *testing.T) {
	const before = `[{"name":"a"},{"name":"b","x":1}]`
	for after, want := range map[string][]string{
		`[{"name":"new"},{"name":"a"},{"name":"b","x":1}]`: {"[0]"},
		`[{"name":"b","x":2}]`:                             {"[0]", "[1].x"},
		`[{"name":"a"},{"name":"c","x":1}]`:                {"[1].name"},
		`[{"name":"b","x":1},{"name":"a"}]`:                {""},
	} {
		var got []string
		for _, change := range document.Diff(parse(t, before), parse(t, after)) {
			got = append(got, change.Path.String())
		}
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("%s: %s", after, diff)
		}
	}
}

var awkwardTexts = []string{
	"", "a", "no", "null", "1", "1.0", "007", "0x1", "~", "<<", "- x", "a: b", "# c", " lead", "trail ", "x\n", "\n\nx", " a\nb", "a \nb\n\n",
	"\ta\nb", "a\r\nb", "😀", "\ue000", "\u2028", "\u0085", "\ufeff", "\x7f", `"`, "'", `\`, "${X}", "2027-01-02", "!t", "*a", "{a}", "---", "a\n---\nb",
}

func randomValue(r *rand.Rand, depth int) *document.Value {
	word := func() string { return awkwardTexts[r.IntN(len(awkwardTexts))] }
	switch kind := r.IntN(7); {
	case depth > 0 && (kind > 4 || depth == 3):
		object := document.NewObject()
		for range r.IntN(5) {
			object.Set(word(), randomValue(r, depth-1))
		}
		return object
	case depth > 0 && kind == 4:
		list := &document.Value{Kind: document.List}
		for range r.IntN(4) {
			list.Items = append(list.Items, randomValue(r, depth-1))
		}
		return list
	case kind == 3:
		return []*document.Value{{}, document.NewBool(true), document.NewInt(r.IntN(9) - 4), {Kind: document.Number, Text: "1e-7"}}[r.IntN(4)]
	}
	return document.NewString(word() + word())
}

func TestWrittenDocumentsReadBackTheSame(t *testing.T) {
	r := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		value := randomValue(r, 3)
		asYAML, err := value.YAML()
		if err != nil {
			t.Fatal(err)
		}
		for _, text := range []string{string(value.JSON()), asYAML} {
			if got := parse(t, text).JSON(); !slices.Equal(got, value.JSON()) {
				t.Fatalf("%q read back as\n%s, want\n%s", text, got, value.JSON())
			}
		}
	}
}

func TestDiffIsEmptyExactlyForEqualValues(t *testing.T) {
	r := rand.New(rand.NewPCG(3, 4))
	for range 2000 {
		a, b := randomValue(r, 1), randomValue(r, 1)
		if r.IntN(2) == 0 {
			b = a.Clone()
			slices.Reverse(b.Members)
		}
		if (len(document.Diff(a, b)) == 0) != (a.Hash() == b.Hash()) {
			t.Fatalf("Diff and Hash disagree on %s and %s", a.JSON(), b.JSON())
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, seed := range []string{"a: &x [1, {b: c}]\nd: *x", `{"a":[1.5,"\ud83d\ude00"]}`, "a: |\n b\n<<: {c: 0x1}"} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		value, err := document.Parse(text)
		if err != nil {
			return
		}
		if again, err := document.ParseJSON(value.JSON()); err != nil || !document.Equal(value, again) {
			t.Fatalf("%s does not read back: %v", value.JSON(), err)
		}
	})
}
