// Runs before the lesson is read, so that the browser need not lay out every step first.
document.documentElement.classList.add("scripted");
