package ui

func reconciliationRoutes() []Route { return nil }
