// Runs the request handler under Pyodide. The first message says where everything is.

async function start({ pyodide: indexURL, packages }) {
  const archive = fetch(packages).then((response) => response.arrayBuffer());
  const { loadPyodide } = await import(`${indexURL}pyodide.mjs`);
  const python = await loadPyodide({ indexURL });
  python.unpackArchive(await archive, "zip");
  return python.pyimport("chalkgrad.app.handler").answer;
}

const failure = (error) => JSON.stringify({ error });

async function reply(starting, request) {
  let answer;
  try {
    answer = await starting;
  } catch (error) {
    return failure(`Python could not be loaded (${error.message}). Check the connection, and reload the page.`);
  }
  try {
    return answer(request);
  } catch (error) {
    console.error(error);
    return failure("chalkgrad has a fault here. The browser's console shows the details.");
  }
}

self.onmessage = ({ data: places }) => {
  const starting = start(places);
  self.onmessage = async ({ data }) => self.postMessage(await reply(starting, data));
};
