package ui

func teamRoutes() []Route { return nil }
