import { chidori, run } from "chidori:agent";

// Named here, because a replay on a server with another default model would diverge.
const model = "gpt-4o-mini";

run(async (input: { ticket: string }) => {
  const priority = await chidori.prompt(`Rate this ticket high or low: ${input.ticket}`, { model });
  const reply = await chidori.prompt(`Draft a reply to this ticket: ${input.ticket}`, {
    model,
    system: "Be brief. Never promise a refund.",
  });
  return { priority, reply };
});
