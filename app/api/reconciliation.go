package api

func (a *api) reconciliation() {}
