package delivery

import (
	"net/http"
	"time"

	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/outbound"
)

// A Diagnosis tells a merchant what went wrong with an attempt, and what to do about it.
type Diagnosis struct{ Cause, Remedy lang.Text }

var unanswered = map[outbound.Failure]Diagnosis{
	outbound.FailureTLS: {
		lang.T("Your site’s security certificate (TLS) was not accepted.", "Le certificat de sécurité (TLS) de votre site n’a pas été accepté."),
		lang.T("It may have expired or be for another name. Ask your host to renew it, with its full chain.",
			"Il a peut-être expiré ou porte un autre nom. Demandez à votre hébergeur de le renouveler, avec sa chaîne complète."),
	},
	outbound.FailureTimeout: {
		lang.T("Your site did not answer within %d seconds.", "Votre site n’a pas répondu en %d secondes.").With(int(outbound.Timeout / time.Second)),
		lang.T("Check that it is up. If it is slow, have it answer 200 first and do its work afterwards.",
			"Vérifiez qu’il est en ligne. S’il est lent, faites-le répondre 200 d’abord et traiter la commande ensuite."),
	},
	outbound.FailureDNS: {
		lang.T("Your site’s name could not be found (DNS).", "Le nom de votre site est introuvable (DNS)."),
		lang.T("Check the spelling of the URL, and that the domain has not expired.", "Vérifiez l’orthographe de l’URL et que le domaine n’a pas expiré."),
	},
	outbound.FailureRefused: {
		lang.T("Your server refused the connection.", "Votre serveur a refusé la connexion."),
		lang.T("Start your site again, or check the port in the URL.", "Redémarrez votre site, ou vérifiez le port dans l’URL."),
	},
	outbound.FailureBlocked: {
		lang.T("Pokea may not call this address.", "Pokea n’a pas le droit d’appeler cette adresse."),
		lang.T("Use an https:// URL that can be reached from the internet.", "Utilisez une URL en https:// accessible depuis Internet."),
	},
	outbound.FailureConnection: {
		lang.T("The connection to your site broke before it answered.", "La connexion à votre site a été coupée avant sa réponse."),
		lang.T("Ask your host whether the site crashed or a firewall cut it off.", "Demandez à votre hébergeur si le site a planté ou si un pare-feu l’a coupée."),
	},
}

// Diagnose explains a failed attempt. Anything else gets the zero Diagnosis.
func (a Attempt) Diagnose() Diagnosis {
	if !a.Failure.answered() {
		return unanswered[outbound.Failure(a.Failure)]
	}
	d := diagnoseStatus(a.Status)
	d.Cause = d.Cause.With(a.Status)
	return d
}

func diagnoseStatus(status int) Diagnosis {
	switch {
	case status/100 == 3:
		return Diagnosis{
			lang.T("Your site redirected to another address (%d).", "Votre site a redirigé vers une autre adresse (%d)."),
			lang.T("Redirects are not followed. Give the final URL: check https, www and the last slash.",
				"Les redirections ne sont pas suivies. Indiquez l’URL finale : vérifiez https, www et la barre oblique de fin."),
		}
	case status == http.StatusUnauthorized, status == http.StatusForbidden, status == 419: // Laravel's status for a missing CSRF token
		return Diagnosis{
			lang.T("Your site refused access (%d).", "Votre site a refusé l’accès (%d)."),
			lang.T("Check that it has the current signing secret, and that no firewall, sign-in or CSRF check guards this URL.",
				"Vérifiez qu’il a le bon secret de signature, et qu’aucun pare-feu, mot de passe ou contrôle CSRF ne bloque cette URL."),
		}
	case status == http.StatusNotFound, status == http.StatusMethodNotAllowed:
		return Diagnosis{
			lang.T("Nothing takes events at this URL (%d).", "Rien ne reçoit les événements à cette URL (%d)."),
			lang.T("Check the URL, and that your site accepts POST there.", "Vérifiez l’URL, et que votre site y accepte les requêtes POST."),
		}
	case status == http.StatusGone:
		return Diagnosis{
			lang.T("Your site said that this URL is gone (%d), so sending was paused.", "Votre site a dit que cette URL n’existe plus (%d) : les envois ont été mis en pause."),
			lang.T("Correct the URL, then resume sending.", "Corrigez l’URL, puis reprenez les envois."),
		}
	case status == http.StatusTooManyRequests:
		return Diagnosis{
			lang.T("Your site said that it gets too many requests (%d).", "Votre site dit recevoir trop de requêtes (%d)."),
			lang.T("Lift its rate limit for this URL.", "Levez sa limite de débit pour cette URL."),
		}
	case status/100 == 4:
		return Diagnosis{
			lang.T("Your site rejected the event (%d).", "Votre site a rejeté l’événement (%d)."),
			lang.T("Show its answer to your developer. Often the signing secret is wrong, or the order is unknown to it.",
				"Montrez sa réponse à votre développeur. Souvent, le secret de signature est faux ou la commande lui est inconnue."),
		}
	case status >= http.StatusBadGateway && status <= http.StatusGatewayTimeout, status >= 520: // Cloudflare's, for an origin that is down
		return Diagnosis{
			lang.T("Your site was down or overloaded (%d).", "Votre site était en panne ou surchargé (%d)."),
			lang.T("Check that it is back, or ask your host.", "Vérifiez qu’il est revenu, ou contactez votre hébergeur."),
		}
	}
	return Diagnosis{
		lang.T("Your site hit an error of its own (%d).", "Votre site a rencontré une erreur interne (%d)."),
		lang.T("Ask your developer to read its error log at that time.", "Demandez à votre développeur de lire son journal d’erreurs à cette heure-là."),
	}
}
