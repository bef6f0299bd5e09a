// The searchable list of enrolled subjects, and the selected subject's reference faces.
import { getFaceUrl } from "./api.js";
import { createFaceButton, getElement, pluralize, renderButtonGrid } from "./dom.js";
import { renderMap } from "./map.js";

const MAX_BUTTON_COUNT = 200;

/** Removes accents, case, whitespace and punctuation, which a search ignores. */
const normalizeName = (name) => name.normalize("NFKD").toLowerCase().replace(/[^\p{L}\p{N}]/gu, "");

/** Renders the subject list and the map from the response of `/api/faces`, and returns `selectFace`. */
export function renderSubjects(model, { people: subjects, map: mapPoints }, onSelect) {
  const searchInput = getElement("search");
  const highlightFace = renderMap(model, mapPoints, selectFace);
  let selectedSubject = null;
  let matchingSubjects = subjects;

  function selectFace(faceIndex) {
    const subject = subjects.find(({ rows }) => rows.includes(faceIndex));
    if (subject !== selectedSubject) renderSubjectFaces(subject);
    selectedSubject = subject;
    const buttons = getElement("subject-faces").querySelectorAll("button");
    buttons.forEach((button, index) => button.setAttribute("aria-pressed", subject.rows[index] === faceIndex));
    highlightFace(faceIndex, subject.name);
    onSelect(faceIndex, subject.name);
  }

  function createSelectButton(faceIndex, label) {
    return createFaceButton(getFaceUrl(model, faceIndex), label, "", () => selectFace(faceIndex));
  }

  function renderSubjectFaces({ name, rows: faceIndices }) {
    getElement("subject-caption").textContent = `${name}: ${pluralize(faceIndices.length, "face")}`;
    const buttons = faceIndices.slice(0, MAX_BUTTON_COUNT).map((faceIndex, index) =>
      Object.assign(createSelectButton(faceIndex, ""), { ariaLabel: `${name}, face ${index + 1}` }),
    );
    renderButtonGrid(getElement("subject-faces"), buttons, faceIndices.length);
  }

  function filterSubjects() {
    const terms = searchInput.value.split(/[\s_]+/).map(normalizeName);
    matchingSubjects = subjects.filter(({ name }) => terms.every((term) => normalizeName(name).includes(term)));
    const buttons = matchingSubjects.slice(0, MAX_BUTTON_COUNT).map(({ name, rows }) => createSelectButton(rows[0], name));
    renderButtonGrid(getElement("subjects"), buttons, matchingSubjects.length);
  }

  searchInput.oninput = filterSubjects;
  searchInput.onkeydown = ({ key }) => {
    if (key !== "Enter" || !matchingSubjects.length) return;
    const exactMatch = matchingSubjects.find(({ name }) => normalizeName(name) === normalizeName(searchInput.value));
    selectFace((exactMatch ?? matchingSubjects[0]).rows[0]);
  };
  filterSubjects();
  return selectFace;
}
