package api

func (a *API) trialRoutes() []route { return nil }
