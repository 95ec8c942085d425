package ui

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/pokea-gateway/pokea/app/delivery"
	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/id"
	"github.com/pokea-gateway/pokea/app/lang"
)

// maxChosen is the most deliveries that can be named one by one. A page offers fewer.
const maxChosen = 100

var errNothingToReplay = fault.Invalid("", lang.T("There is nothing to replay here.", "Il n’y a rien à renvoyer ici."))

func parseDeliveryIDs(texts []string) ([]delivery.ID, error) {
	if len(texts) > maxChosen {
		return nil, fault.Invalid("", lang.T("Choose at most %d deliveries.", "Choisissez au plus %d livraisons.").With(maxChosen))
	}
	ids := make([]delivery.ID, len(texts))
	for i, text := range texts {
		ids[i] = id.Parse[delivery.ID](text)
	}
	return ids, nil
}

// replayChosen replays the delivery whose button was pressed, or else those that are ticked.
func replayChosen(r *request) error {
	chosen := r.fields("only")
	if len(chosen) == 0 {
		chosen = slices.Compact(slices.Sorted(slices.Values(r.fields("ids"))))
	}
	ids, err := parseDeliveryIDs(chosen)
	if err != nil {
		return err
	}
	back := r.next(localPath(r.field("back"), "/deliveries"))
	if len(ids) == 0 {
		r.flash(warning, r.T("deliveries.none_chosen"))
		return r.redirect(back)
	}
	replayed, err := r.Deliveries.Replay(r.ctx, r.Scope, ids)
	if err != nil {
		return err
	}
	r.subject = strings.Join(chosen, " ")
	switch {
	case replayed == 0:
		r.flash(warning, errNothingToReplay.Message.In(r.Lang))
		return r.redirect(back)
	case r.field("next") != "":
		return r.done(back, r.T("deliveries.resent"))
	}
	return r.redirect(withCriteria("/deliveries/progress", nil, "total", strconv.Itoa(len(ids)), "ids", strings.Join(chosen, " ")))
}

func offerReplay(r *request) error {
	list, err := readDeliveryFilter(r, r.query)
	if err != nil {
		return r.invalid(err, replayPage(r, list))
	}
	return r.render(replayPage(r, list))
}

// undelivered reports whether the list holds only what the site has not had, all of which is safe to send.
func (list *deliveryList) undelivered() bool {
	return list.filter.State == delivery.Dead || list.filter.State == delivery.Pending
}

// replayPeriod replays a period's dead letters, its waiting retries, or all that it had.
func replayPeriod(r *request) error {
	list, err := readDeliveryFilter(r, r.field)
	if err != nil {
		return r.invalid(err, replayPage(r, list))
	}
	if !list.undelivered() && list.filter.From.IsZero() {
		return r.invalid(fault.Invalid("from", lang.T("Give a first day, so that your whole history is not sent again by mistake.",
			"Indiquez un premier jour, pour ne pas renvoyer tout votre historique par erreur.")), replayPage(r, list))
	}
	total, err := r.Deliveries.Replayable(r.ctx, r.Scope, list.filter, -1)
	if err != nil {
		return err
	}
	replayed, err := r.Deliveries.ReplayMatching(r.ctx, r.Scope, list.filter)
	if err != nil {
		return err
	}
	if replayed == 0 {
		return r.invalid(errNothingToReplay, replayPage(r, list))
	}
	r.subject = strings.TrimPrefix(withCriteria("", list.criteria, "state", list.state.Value), "?")
	return r.redirect(withCriteria("/deliveries/progress", list.criteria, "total", strconv.Itoa(min(total, replayed))))
}

// showReplay follows a replay that its URL describes: what is no longer open, of the total, has arrived.
func showReplay(r *request) error {
	list, filterErr := readDeliveryFilter(r, r.query)
	ids, idsErr := parseDeliveryIDs(strings.Fields(r.query("ids")))
	if err := cmp.Or(filterErr, idsErr); err != nil {
		return err
	}
	progress, err := r.Deliveries.Progress(r.ctx, r.Scope, list.filter, ids)
	if err != nil {
		return err
	}
	total, err := r.followReplay(progress)
	if err != nil {
		return err
	}
	return r.render(replayProgressPage(r, list, progress, total))
}

// followReplay has the page reload while a replay is being sent, and returns the total that its URL gives.
func (r *request) followReplay(progress delivery.Progress) (int, error) {
	total, err := strconv.Atoi(r.query("total"))
	if err != nil || total < 1 {
		return 0, fault.ErrNotFound
	}
	if progress.Sending > 0 {
		r.refreshIn(2)
	}
	return max(total, progress.Open()), nil
}
