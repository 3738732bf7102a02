// Runs any frozen task on lines of numbers: echo 37.8,46,263 | node run.mjs viscosity.onnx
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { InferenceSession, Tensor } from "onnxruntime-web";

const session = await InferenceSession.create(readFileSync(process.argv[2]));
const shape = session.inputMetadata.find((input) => input.name === "memory")?.shape;
let memory = shape && new Tensor("float32", new Float32Array(shape[1]), shape); // a monitor starts from zeros

for await (const line of createInterface({ input: process.stdin })) {
  const row = Float64Array.from(line.split(","), parseFloat); // an empty cell is NaN, a gap
  const x = new Tensor("float64", row, [1, row.length]);
  const { next_memory, ...answers } = await session.run(memory ? { x, memory } : { x });
  memory = next_memory;
  console.log(Object.values(answers).flatMap((answer) => [...answer.data]).join(","));
}
