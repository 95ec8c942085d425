package ui

func paymentRoutes() []Route { return nil }
