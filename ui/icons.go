package ui

const ring = "M12 3a9 9 0 1 0 0 18 9 9 0 0 0 0-18z"

// icons are strokes on a grid of 24.
var icons = map[string]string{
	"dashboard":      "M4 4v16h16M9 16v-4M13.5 16V7M18 16v-6",
	"payments":       "M3 6h18v12H3zM12 9.5a2.5 2.5 0 1 0 0 5 2.5 2.5 0 0 0 0-5zM6.5 12h.01M17.5 12h.01",
	"deliveries":     "M21 3 3 10l7.5 3.5L14 21zM21 3 10.5 13.5",
	"reconciliation": "M12 4v16M8 20h8M6 7h12M6 7l-3 7a3.5 3.5 0 0 0 6 0zM18 7l-3 7a3.5 3.5 0 0 0 6 0z",
	"alerts":         "M4 17h16l-2-3v-4a6 6 0 0 0-12 0v4zM10 20.5h4",
	"connections":    "M9 3v4M15 3v4M6 7h12v4a6 6 0 0 1-12 0zM12 17v4",
	"endpoints":      "M4 4h16v7H4zM4 13h16v7H4zM8 7.5h.01M8 16.5h.01",
	"keys":           "M8 12a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM11 13l9-9M16 8l3 3",
	"team":           "M9 5a3 3 0 1 0 0 6 3 3 0 0 0 0-6zM3 20a6 6 0 0 1 12 0M16 5a3 3 0 0 1 0 6M18 15a6 6 0 0 1 3 5",
	"audit":          "M5 3h14v18H5zM9 8h6M9 12h6M9 16h3",
	"settings":       "M4 7h16M4 17h16M9 4v6M15 14v6",
	"shops":          "M3 10l2-6h14l2 6zM5 10v10h14V10M10 20v-5h4v5",
	"account":        "M12 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8zM5 21a7 6 0 0 1 14 0",
	"operator":       "M12 3 4 6v6c0 4 3 7.5 8 9 5-1.5 8-5 8-9V6z",
	"signout":        "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
	"menu":           "M4 6h16M4 12h16M4 18h16",
	"down":           "M7 10l5 5 5-5",
	"back":           "M14 7l-5 5 5 5",
	"forward":        "M10 7l5 5-5 5",
	"check":          "M5 13l4 4L19 7",
	"plus":           "M12 5v14M5 12h14",
	"search":         "M11 4a7 7 0 1 0 0 14 7 7 0 0 0 0-14zM16 16l5 5",
	"download":       "M12 4v11M7 11l5 5 5-5M5 20h14",
	"upload":         "M12 16V5M7 9l5-5 5 5M5 20h14",
	"mail":           "M3 5h18v14H3zM3 7l9 6 9-6",
	"clock":          ring + "M12 7v5l3 2",
	string(neutral):  ring + "M12 11v5M12 8h.01",
	string(info):     ring + "M12 11v5M12 8h.01",
	string(good):     ring + "M8 12.5l3 3 5-6",
	string(warning):  "M12 4 2.5 20h19zM12 10v4M12 17h.01",
	string(bad):      ring + "M12 8v5M12 16h.01",
}
