package api

func (a *API) tableRoutes() []route { return nil }
