package api

func (a *API) explainRoutes() []route { return nil }
