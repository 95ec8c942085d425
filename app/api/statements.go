package api

import (
	"context"
	"net/http"

	"github.com/danielgtaylor/huma/v2"
	"github.com/danielgtaylor/huma/v2/adapters/humafiber"
	"github.com/gofiber/fiber/v2"

	"github.com/pokea-gateway/pokea/app/database"
	"github.com/pokea-gateway/pokea/app/edge"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/reconcile"
	"github.com/pokea-gateway/pokea/app/reconcile/statement"
)

// A Statement is an uploaded file and its import.
type Statement struct {
	Progress
	Name       string                 `json:"name,omitzero"`
	Layout     string                 `json:"layout,omitzero" doc:"Absent if the file was read through a mapping."`
	TotalLines int                    `json:"total_lines" doc:"The lines to read, once the file has been checked."`
	Skipped    map[statement.Skip]int `json:"skipped,omitzero" doc:"The other rows, by reason."`
	Complete   bool                   `json:"complete" doc:"Whether a payment that it leaves out counts as missing."`
	Beyond     int                    `json:"beyond_rows" doc:"Pokea's payments in the period given that come before the file's first row or after its last. That end of the period is then not covered."`
	Mapping    *statement.Mapping     `json:"mapping,omitzero"`
	Preview    *statement.Preview     `json:"preview,omitzero" doc:"Present if it failed and can be tried again with a mapping."`
}

func showStatement(r *reconcile.Run) Statement {
	s := Statement{Progress: showProgress(r), Name: r.Name, Complete: r.Result.Complete, Beyond: r.Result.Beyond, Mapping: r.Mapping, Preview: r.Result.Preview}
	if file := r.Result.File; file != nil {
		s.Layout, s.TotalLines, s.Skipped = file.Layout, file.Lines, file.Skipped
	}
	return s
}

func oneStatement(r reconcile.Run, err error) (Statement, error) {
	if err == nil && r.Kind != reconcile.Statement {
		err = fault.ErrNotFound
	}
	return showStatement(&r), err
}

// StatementFile is the input of an upload. Huma would read the whole body into memory, so it is not told of one.
type StatementFile struct {
	ByID
	Name    string `query:"name" doc:"What to call the file in lists."`
	From    string `query:"from" doc:"The first day that the export covers, in the tenant's time zone. With to, it lets quiet first and last days be reconciled."`
	To      string `query:"to" doc:"The last day that it covers; today at the latest."`
	request *fiber.Ctx
}

// Resolve implements huma.Resolver.
func (f *StatementFile) Resolve(ctx huma.Context) []error {
	f.request = humafiber.UnwrapV2(ctx)
	return nil
}

func (a *api) statements() {
	const uploads = "/v1/connections/{id}/statements"
	route(a, operation{"POST " + uploads, "uploadStatement", reconciliationTag, "Upload a statement: CSV, XLSX or XLS", http.StatusCreated},
		func(ctx context.Context, who caller, in *StatementFile) (Statement, error) {
			c, err := a.connection(ctx, who, in.ID)
			if err != nil {
				return Statement{}, err
			}
			header := &in.request.Request().Header
			return oneStatement(a.Reconcile.Upload(ctx, c, &reconcile.Upload{
				Name: in.Name, Person: who.person(), From: in.From, To: in.To,
				Content: edge.Upload(in.request, reconcile.UploadTime), Type: string(header.ContentType()), Size: int64(header.ContentLength()),
			}))
		})
	a.huma.OpenAPI().Paths[uploads].Post.RequestBody = &huma.RequestBody{
		Description: "The file, of at most 100 MB. A multipart form with one file, and perhaps from and to, is taken too.", Required: true,
		Content: map[string]*huma.MediaType{fiber.MIMEOctetStream: {Schema: &huma.Schema{Type: huma.TypeString, Format: "binary"}}},
	}
	route(a, operation{"GET /v1/statements", "listStatements", reconciliationTag, "List statements, latest first", 0},
		func(ctx context.Context, who caller, in *RunFilter) (database.Page[Statement], error) {
			page, err := a.runs(ctx, who, in, reconcile.Statement)
			return database.MapPage(page, showStatement), err
		})
	route(a, operation{"GET /v1/statements/{id}", "getStatement", reconciliationTag, "Get a statement; its import ends done or failed", 0},
		func(ctx context.Context, who caller, in *ByID) (Statement, error) {
			return oneStatement(a.Reconcile.Run(ctx, who.Scope, id.Parse[reconcile.ID](in.ID)))
		})
	route(a, operation{"POST /v1/statements/{id}/mapping", "mapStatement", reconciliationTag, "Import a failed statement through a mapping", 0},
		func(ctx context.Context, who caller, in *struct {
			ByID
			Body statement.Mapping
		}) (Statement, error) {
			return oneStatement(a.Reconcile.Map(ctx, who.Scope, id.Parse[reconcile.ID](in.ID), in.Body))
		})
	route(a, operation{"POST /v1/statements/{id}/undo", "undoStatement", reconciliationTag, "Undo an import; its state ends undone", 0},
		func(ctx context.Context, who caller, in *ByID) (Statement, error) {
			return oneStatement(a.Reconcile.Undo(ctx, who.Scope, id.Parse[reconcile.ID](in.ID), who.person()))
		})
}
