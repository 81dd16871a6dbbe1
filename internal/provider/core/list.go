package core

import (
	"fmt"
	"iter"

	"github.com/hashicorp/terraform-plugin-framework/list"
)

// WarnOfLimit adds a warning to the first result if more objects match than Terraform will take, since it says nothing itself.
func WarnOfLimit(req list.ListRequest, kind Kind, matches int, results iter.Seq[list.ListResult]) iter.Seq[list.ListResult] {
	return func(yield func(list.ListResult) bool) {
		due := req.Limit > 0 && int64(matches) > req.Limit
		for result := range results {
			if due {
				result.Diagnostics.AddWarning(fmt.Sprintf("Not all %ss are listed", kind),
					fmt.Sprintf("%d %ss match, and the limit is %d. Raise limit in the list block.", matches, kind, req.Limit))
				due = false
			}
			if !yield(result) {
				return
			}
		}
	}
}
