package api

func (a *API) deskRoutes() []route { return nil }
