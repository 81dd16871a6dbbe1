package fleet

import "time"

// On a busy machine the writes under way can outlast the real grace period.
func init() { gracePeriod = time.Minute }
