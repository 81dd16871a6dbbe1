package typed

import (
	"regexp"
	"slices"
	"strconv"

	"github.com/hashicorp/terraform-plugin-framework/path"
)

var pathStep = regexp.MustCompile(`(\w+)(?:\[(\d+)\])?`)

// Locate finds the argument that a finding names, such as tool[0].http.url. It stops at the argument,
// since Terraform cannot point into a string that holds a document.
func Locate(name string) path.Path {
	at, fields := path.Empty(), root
	for _, step := range pathStep.FindAllStringSubmatch(name, -1) {
		i := slices.IndexFunc(fields, func(f field) bool { return f.name == step[1] })
		if i < 0 {
			break
		}
		at = at.AtName(step[1])
		if index, err := strconv.Atoi(step[2]); err == nil && fields[i].kind == blocks {
			at = at.AtListIndex(index)
		}
		fields = fields[i].fields
	}
	return at
}
