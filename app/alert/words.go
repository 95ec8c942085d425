package alert

import (
	"cmp"
	"strings"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/provider"
)

// words are what is said of one kind of alert. In them {subject} and {count} stand for the alert's own.
type words struct{ title, advice, over lang.Text }

var wordsOf = map[Kind]words{
	EndpointFailing: {
		lang.T("Deliveries to {subject} are failing", "Les livraisons vers {subject} échouent"),
		lang.T("Your backend is not being told of some payments. Check that it is up and answers 2xx. Every event is kept.",
			"Votre serveur n’est pas informé de certains paiements. Vérifiez qu’il fonctionne et répond 2xx. Tous les événements sont conservés."),
		lang.T("Deliveries to {subject} are no longer failing", "Les livraisons vers {subject} n’échouent plus"),
	},
	DeadLetters: {
		lang.T("Deliveries that ran out of retries: {count}", "Livraisons abandonnées après tous les essais\u00a0: {count}"),
		lang.T("These events never reached your backend. Fix it, then replay them.",
			"Ces événements n’ont jamais atteint votre serveur. Corrigez-le, puis renvoyez-les."),
		lang.T("No dead delivery is left", "Il ne reste aucune livraison abandonnée"),
	},
	CallbacksRejected: {
		lang.T("Callbacks rejected on {subject}: {count}", "Notifications rejetées sur {subject}\u00a0: {count}"),
		lang.T("Their signature, secret or source address is wrong. If you changed the secret at the provider, enter the new one, then run them again.",
			"Leur signature, leur secret ou leur adresse d’origine ne convient pas. Si vous avez changé le secret chez le fournisseur, saisissez le nouveau, puis relancez-les."),
		lang.T("Callbacks on {subject} are no longer being rejected", "Les notifications de {subject} ne sont plus rejetées"),
	},
	CallbacksHeld: {
		lang.T("Callbacks waiting on {subject}: {count}", "Notifications en attente sur {subject}\u00a0: {count}"),
		lang.T("They could not be confirmed, read or matched to a payment, so your backend has not been told. Each one says why.",
			"Elles n’ont pas pu être confirmées, lues ou rattachées à un paiement\u00a0: votre serveur n’en est pas informé. Chacune indique pourquoi."),
		lang.T("No callback is waiting on {subject}", "Plus aucune notification n’attend sur {subject}"),
	},
	CredentialsRefused: {
		lang.T("{subject} refuses your credentials", "{subject} refuse vos identifiants"),
		lang.T("Payments cannot be confirmed or recovered. Enter working API credentials, then test the connection.",
			"Les paiements ne peuvent être ni confirmés ni retrouvés. Saisissez des identifiants d’API valides, puis testez la connexion."),
		lang.T("{subject} no longer refuses calls", "{subject} ne refuse plus les appels"),
	},
	SuccessUnconfirmed: {
		lang.T("Unconfirmed payments on {subject}: {count}", "Paiements non confirmés sur {subject}\u00a0: {count}"),
		lang.T("A callback says that they were paid, and the provider has not confirmed it. Pokea keeps asking. Check with the provider before you ship.",
			"Une notification les dit payés, mais le fournisseur ne l’a pas confirmé. Pokea continue de vérifier. Voyez avec le fournisseur avant d’expédier."),
		lang.T("No payment is unconfirmed on {subject}", "Plus aucun paiement n’attend de confirmation sur {subject}"),
	},
	ConnectionSilent: {
		lang.T("{subject} has gone silent", "{subject} n’envoie plus de notifications"),
		lang.T("It is usually busy at these hours. Unless you are closed, check that the provider still has the right callback URL.",
			"Il y en a d’habitude à ces heures. Sauf fermeture, vérifiez que le fournisseur a toujours la bonne URL de notification."),
		lang.T("{subject} is no longer silent", "{subject} envoie de nouveau des notifications"),
	},
	NewGaps: {
		lang.T("Gaps to review: {count}", "Écarts à examiner\u00a0: {count}"),
		lang.T("Pokea’s books and a provider’s disagree. Accept or dismiss each gap.",
			"Les comptes de Pokea et ceux d’un fournisseur diffèrent. Acceptez chaque écart, ou classez-le sans suite."),
		lang.T("No gap is left to review", "Il ne reste aucun écart à examiner"),
	},
	QuotaNear: {
		lang.T("Storage is {count}% full", "Le stockage est plein à {count}\u00a0%"),
		lang.T("At 100%, callbacks are turned away. Whoever runs this Pokea can raise the quota.",
			"À 100\u00a0%, les notifications sont refusées. L’exploitant de ce Pokea peut relever le quota."),
		lang.T("Storage has room again", "Il y a de nouveau de la place de stockage"),
	},
	QuotaFull: {
		lang.T("Storage is full: callbacks are being turned away", "Stockage plein\u00a0: les notifications sont refusées"),
		lang.T("Some providers never send a callback twice. Whoever runs this Pokea must raise the quota; then reconcile these days.",
			"Certains fournisseurs ne renvoient jamais une notification. L’exploitant de ce Pokea doit relever le quota\u00a0; rapprochez ensuite ces journées."),
		lang.T("Callbacks are being stored again", "Les notifications sont de nouveau enregistrées"),
	},
}

// causeWords replace a kind's title or advice for some of its causes.
var causeWords = map[string]words{
	"gone": {advice: lang.T("It answered 410, which pauses it. Resume it when it is ready: its events are waiting.",
		"La destination a répondu 410, ce qui la met en pause. Réactivez-la quand elle est prête\u00a0: ses événements attendent.")},
	WithoutCallback: {advice: lang.T("Payments are being found, and no callback comes for them. Check that the provider still has the right callback URL.",
		"Des paiements sont retrouvés sans qu’aucune notification n’arrive. Vérifiez que le fournisseur a toujours la bonne URL de notification.")},
	string(provider.CauseAddress): {
		title: lang.T("{subject} refuses this server’s address", "{subject} refuse l’adresse de ce serveur"),
		advice: lang.T("Payments cannot be confirmed or recovered. Have the provider allow this server’s IP address.",
			"Les paiements ne peuvent être ni confirmés ni retrouvés. Faites autoriser l’adresse IP de ce serveur par le fournisseur."),
	},
}

// Title says in one line what is wrong.
func (a *Alert) Title(l lang.Language) string {
	return a.say(l, cmp.Or(causeWords[a.Cause].title, wordsOf[a.Kind].title))
}

// Advice says what is at stake and what to do.
func (a *Alert) Advice(l lang.Language) string {
	return a.say(l, cmp.Or(causeWords[a.Cause].advice, wordsOf[a.Kind].advice))
}

// Recovery says in one line that the trouble is over.
func (a *Alert) Recovery(l lang.Language) string { return a.say(l, wordsOf[a.Kind].over) }

func (a *Alert) say(l lang.Language, text lang.Text) string {
	count := l.Number(int64(a.Count))
	if a.Count == MaxCount {
		count += "+"
	}
	return strings.NewReplacer("{subject}", a.Subject, "{count}", count).Replace(text.In(l))
}
