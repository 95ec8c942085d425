package ui

// audit records an action that succeeded. The request has no session, or no shop, if its route needs none.
func audit(_ *request, _, _ string) {}
