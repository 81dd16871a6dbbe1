package transport

// ForgetOutage lets requests through again although one has just found the server down. It is for a
// request that is worth trying against the odds, such as cancelling a run that is spending.
func (c *Client) ForgetOutage() { c.outage.answered() }
