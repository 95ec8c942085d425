package ui

func dashboardRoutes() []Route { return nil }
