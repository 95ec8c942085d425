package ui

func operatorRoutes() []Route { return nil }

// isOperator reports whether the menu leads to the operator's pages.
func isOperator(*request) bool { return false }
