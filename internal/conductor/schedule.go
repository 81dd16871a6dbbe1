package conductor

type scheduleList = sharedList[struct{}]
