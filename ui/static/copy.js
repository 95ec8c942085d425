// Shows the copy buttons where the browser can copy. Nothing depends on it.
if (navigator.clipboard) {
  document.querySelectorAll("[data-copied]").forEach(function (button) {
    var label = button.firstChild, text = label.data;
    button.hidden = false;
    button.addEventListener("click", function () {
      navigator.clipboard.writeText(button.parentNode.querySelector("code").textContent).then(function () {
        label.data = button.dataset.copied;
        setTimeout(function () { label.data = text; }, 2000);
      });
    });
  });
}
