(() => {
  const tidy = (text) => (text ?? "").replace(/\s+/g, " ").trim();
  const visible = (selector) =>
    [...document.querySelectorAll(`main :is(${selector})`), ...document.querySelectorAll(selector)]
      .filter((element) => element.checkVisibility({ visibilityProperty: true }));

  // An exact name wins over one that only holds the text.
  const pick = (elements, names, text, usable = () => true) => {
    const named = (matches) => elements.find((element) => names(element).map(tidy).some(matches) && usable(element));
    const found = named((name) => name === tidy(text)) ?? named((name) => name.includes(tidy(text)));
    if (found) return found;
    const choices = new Set(elements.map((element) => names(element).map(tidy).find(Boolean)));
    throw new Error(`none that is in reach; ${location.pathname} has: ${[...choices].join(" | ")}`);
  };

  const centre = (element) => {
    element.scrollIntoView({ block: "center", inline: "center", behavior: "instant" });
    const box = element.getClientRects()[0];
    return [box.left + box.width / 2, box.top + box.height / 2];
  };

  const field = (text) =>
    pick(visible("input, select, textarea"), (input) => [input.name, input.ariaLabel, ...[...input.labels].map((label) => label.innerText)], text);

  return {
    field,
    path: () => location.pathname + location.search,
    text: () => tidy(document.body.innerText),
    value: (text) => field(text).value,

    fill(text, value) {
      const input = field(text);
      if (input.type === "file") return true;
      input.value = input.options ? pick([...input.options], (option) => [option.value, option.text], value).value : value;
      for (const type of ["input", "change"]) input.dispatchEvent(new Event(type, { bubbles: true }));
      return false;
    },

    aim(text) {
      const targets = visible("a[href], button, summary, label, input[aria-label]");
      const uncovered = (element) => element.contains(document.elementFromPoint(...centre(element)));
      const target = pick(targets, (element) => [element.innerText, element.ariaLabel], text, uncovered);
      const [x, y] = centre(target);
      const submits = target.type === "submit" && !!target.form;
      if (submits && !target.formNoValidate && !target.form.noValidate && !target.form.checkValidity()) {
        throw new Error(`the browser refuses ${[...target.form.elements].find((input) => !input.validity.valid).outerHTML}`);
      }
      const follows = target.matches("a:not([download], [target], [href^='#'])");
      return { x, y, leaves: submits || follows };
    },

    overflow() {
      const { scrollWidth, clientWidth } = document.documentElement;
      if (scrollWidth <= clientWidth) return "";
      const wide = [...document.body.querySelectorAll("*")].filter((element) => element.getBoundingClientRect().right > clientWidth);
      return `${scrollWidth} px wide: ${wide.slice(0, 5).map((element) => element.cloneNode().outerHTML).join(" ")}`;
    },

    axe: () =>
      axe.run({ resultTypes: ["violations"], preload: false }).then(({ violations }) =>
        violations
          .filter(({ impact }) => impact === "serious" || impact === "critical")
          .map(({ id, nodes }) => `${id}, ${nodes.length} times, first at ${nodes[0].html}: ${tidy(nodes[0].failureSummary)}`)),
  };
})()
