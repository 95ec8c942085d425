package api

func (a *api) alerts() {}
