package ui_test

import (
	"net/http"
	"testing"

	"github.com/pokea-gateway/pokea/app/apptest"
)

func TestAnUnknownPageIsExplainedInTheUsersLanguage(t *testing.T) {
	t.Parallel()
	apptest.New(t).Shop("SN").Visitor().Get("/nothing").Want(http.StatusNotFound, "Page introuvable", "Shop SN", "Tableau de bord")
}
