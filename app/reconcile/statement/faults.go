package statement

import (
	"strconv"
	"strings"

	"github.com/pokea-gateway/pokea/app/fault"
	"github.com/pokea-gateway/pokea/app/lang"
	"github.com/pokea-gateway/pokea/app/payment"
	"github.com/pokea-gateway/pokea/app/reconcile/statement/table"
)

// ErrNeedsMapping is the fault of a file in no known layout that came without a Mapping.
var ErrNeedsMapping = fault.Invalid("mapping", lang.T(
	"These columns are not those of a known statement. Say which hold the id, the date and the amount.",
	"Ces colonnes ne sont pas celles d’un relevé connu. Indiquez celles de l’identifiant, de la date et du montant."))

var errEmpty = fault.Invalid("file", lang.T("The file is empty.", "Le fichier est vide."))

// What can be wrong with a file or a mapping as a whole.
var (
	otherProvider = lang.T(
		"This is a statement from %s, but the connection is to %s. Upload it to its own connection.",
		"Ce relevé vient de %s, mais la connexion est reliée à %s. Importez-le dans sa propre connexion.")
	otherAccount = lang.T(
		"This statement is of account %s, but the connection is to %s. Upload it to its own connection.",
		"Ce relevé est celui du compte %s, mais la connexion est reliée à %s. Importez-le dans sa propre connexion.")
	tooManyPeriods = lang.T(
		"The file holds more than %d statements. Upload fewer at a time.",
		"Le fichier réunit plus de %d relevés. Importez-en moins à la fois.")
	rowsSpan = lang.T(
		"The file’s rows run from %s to %s: upload it again with a period that holds them.",
		"Les lignes du fichier vont du %s au %s : importez-le à nouveau, avec une période qui les contient.")
	noSuchColumn = lang.T(
		"The file has no column “%s”. Choose the columns again.",
		"Le fichier n’a pas de colonne « %s ». Choisissez à nouveau les colonnes.")
	chooseOne = lang.T("Use “%s” or “%s”.", "Utilisez « %s » ou « %s ».")
	mapID     = lang.T("Choose the column of the transaction id or of the receipt.", "Choisissez la colonne de l’identifiant de transaction ou du reçu.")
	mapDate   = lang.T("Choose the column of the date.", "Choisissez la colonne de la date.")
	mapAmount = lang.T(
		"Choose the column of the gross amount or of the credit, or those of the net amount and the fee.",
		"Choisissez la colonne du montant brut ou du crédit, ou celles du montant net et des frais.")
)

// What can be wrong with a cell. Each follows the cell's place and value.
var (
	notADate = lang.T(
		"is not a date. Write it like 2026-03-14 10:15:32.",
		"n’est pas une date. Écrivez-la comme 2026-03-14 10:15:32.")
	notATime = lang.T(
		"is not a time of day. Write it like 10:15:32.",
		"n’est pas une heure. Écrivez-la comme 10:15:32.")
	doubtfulDate = lang.T(
		"could have the day or the month first, and no other date settles it. Choose the date order.",
		"peut commencer par le jour ou par le mois, et aucune autre date ne permet de trancher. Choisissez l’ordre des dates.")
	otherOrder = lang.T(
		"has its day and month the other way round from the other dates, or from the order chosen. Use one order throughout.",
		"inverse le jour et le mois par rapport aux autres dates ou à l’ordre choisi. Gardez le même ordre partout.")
	swappedDate = lang.T(
		"is outside the statement’s period unless its day and month are swapped. Upload the file as the provider exports it.",
		"sort de la période du relevé, sauf à inverser le jour et le mois. Importez le fichier tel que l’opérateur l’exporte.")
	outsidePeriod = lang.T("is outside the period that you gave.", "sort de la période indiquée.")
	notAnAmount   = lang.T(
		"is not an amount. Write it like 1500 or 1,500.00.",
		"n’est pas un montant. Écrivez-le comme 1500 ou 1 500,00.")
	notOfCurrency = lang.T(
		"is too large or has more decimals than %s, which has %d. Correct it, or choose the decimal mark.",
		"est trop grand ou a plus de décimales que %s, qui en a %d. Corrigez-le, ou choisissez le séparateur décimal.")
	doubtfulMark = lang.T(
		"could be in thousands or have three decimals, and the other amounts do not settle it. Choose the decimal mark.",
		"peut être en milliers ou avoir trois décimales, et les autres montants ne permettent pas de trancher. Choisissez le séparateur décimal.")
	otherMark = lang.T(
		"does not have “%s” as its decimal mark. Correct it, or choose the other mark.",
		"n’a pas « %s » pour séparateur décimal. Corrigez-le, ou choisissez l’autre séparateur.")
	bothWays = lang.T(
		"is money out, but the row has money in too. Keep one of the two.",
		"est une sortie, mais la ligne a aussi une entrée. Gardez l’une des deux.")
	otherCurrency = lang.T(
		"is not in %s, the connection’s currency. Upload a statement in that currency alone.",
		"n’est pas en %s, la devise de la connexion. Importez un relevé dans cette seule devise.")
	ruinedID = lang.T(
		"was rounded by a spreadsheet. Export the statement again, and upload it without saving it from Excel.",
		"a été arrondi par un tableur. Exportez à nouveau le relevé, et importez-le sans l’enregistrer depuis Excel.")
	badID = lang.T(
		"is not one line of at most %d characters. Correct it, or choose another column.",
		"ne tient pas en une ligne de %d caractères au plus. Corrigez-le, ou choisissez une autre colonne.")
	noID = lang.T(
		"is not an id, and a paid row needs one. Fill it in, or remove the row.",
		"n’est pas un identifiant, et une ligne payée en exige un. Renseignez-le, ou supprimez la ligne.")
	nothingPaid = lang.T(
		"is not a known status, and no row is paid. Choose the values that mean paid.",
		"n’est pas un statut connu, et aucune ligne n’est payée. Choisissez les valeurs qui signifient « payé ».")
	extraCell = lang.T(
		"is beyond the last column. Put quotation marks around the cell that holds a separator.",
		"se trouve après la dernière colonne. Mettez entre guillemets la cellule qui contient un séparateur.")
)

func (e *entry) fault(f field, problem lang.Text) error {
	column := e.header.column[f]
	return faultAt(e.Row, column, table.ColumnName(column)+" ("+shown(e.header.labels[column])+")", problem)
}

func faultAt(row table.Row, column int, label string, problem lang.Text) error {
	number := strconv.Itoa(row.Number)
	place := lang.T("Row "+number, "Ligne "+number)
	if row.Sheet > 1 {
		place = lang.T("Sheet %d, row %s", "Feuille %d, ligne %s").With(row.Sheet, number)
	}
	value := lang.T("an empty cell", "une cellule vide")
	if text := row.Cell(column).Text; text != "" {
		value = lang.T("“%s”", "« %s »").With(shown(text))
	}
	return fault.Invalid("file", lang.T(
		place.EN+", column "+label+": "+value.EN+" "+problem.EN,
		place.FR+", colonne "+label+" : "+value.FR+" "+problem.FR))
}

// shown cuts a user's text down to what a message can quote.
func shown(text string) string {
	const most = 40
	if runes := []rune(payment.CleanText(text)); len(runes) > most {
		return strings.TrimSpace(string(runes[:most])) + "…"
	}
	return payment.CleanText(text)
}
