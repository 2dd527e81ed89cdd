package api

func (a *API) studioRoutes() []route { return nil }
