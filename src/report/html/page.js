"use strict";
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const search = document.getElementById("search");
const cpu = document.getElementById("cpu");

function filter() {
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  const hiddenKinds = all(".switch input:not(:checked)").map((box) => box.value);
  const groups = all(".group");
  for (const group of groups) {
    const title = group.querySelector(".title").textContent;
    const items = all(".item", group);
    for (const item of items) {
      const text = `${title} ${item.querySelector(".place").textContent}`.toLowerCase();
      item.hidden = (cpu.value !== "" && item.dataset.cpu !== cpu.value) || !words.every((word) => text.includes(word));
    }
    group.hidden = hiddenKinds.includes(group.dataset.kind) || items.every((item) => item.hidden);
  }
  for (const section of all("section")) section.hidden = all(".group", section).every((group) => group.hidden);
  document.getElementById("shown").value = `${groups.filter((group) => !group.hidden).length} of ${groups.length} groups`;
}

// Lights up the producers and consumers of the wait under the pointer or the keyboard's focus.
function highlight(event) {
  for (const role of ["producer", "consumer"]) {
    all(`.is-${role}`).forEach((line) => line.classList.remove(`is-${role}`));
    const wait = event.target.closest(".link, .code td");
    for (const link of wait ? all(`a.${role}`, wait) : []) {
      document.getElementById(link.hash.slice(1))?.classList.add(`is-${role}`);
    }
  }
}

function scrollToChanges(within) {
  for (const code of all(".code", within)) {
    const change = code.querySelector(".focus");
    if (change) code.scrollTop = change.offsetTop - code.clientHeight / 2;
  }
}

document.addEventListener("input", filter);
document.addEventListener("mouseover", highlight);
document.addEventListener("focusin", highlight);
document.addEventListener("toggle", (event) => scrollToChanges(event.target), true);
filter();
scrollToChanges(document);
