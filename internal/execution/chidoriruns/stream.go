package chidoriruns

import (
	"context"

	"terraform-provider-agentplane/internal/chidori"
	"terraform-provider-agentplane/internal/execution"
)

// stream runs the first leg and shows its steps. A wait for a signal does not end the leg: the stream
// must stay open through it, or nothing could wake the session.
func (r *run) stream(ctx context.Context, start chidori.Start) error {
	streamCtx, hangUp := context.WithCancel(ctx)
	defer hangUp()
	r.say("Starting session %s.", r.id)
	return r.backend.client.Stream(streamCtx, start, func(event chidori.Event) {
		r.parked = false
		switch {
		case event.Type == chidori.EventPromptStart:
			r.say("Step %d: asking %s.", event.Seq, event.Model)
		case event.Type == chidori.EventCall && event.Error != "":
			r.say("Step %d: %s failed.", event.Seq, event.Function)
		case event.Type == chidori.EventCall && event.Usage != nil:
			used := tokens(*event.Usage)
			r.say("Step %d: %s done, with %d tokens in and %d out.", event.Seq, event.Function, used.Prompt, used.Completion)
		case event.Type == chidori.EventCall:
			r.say("Step %d: %s done.", event.Seq, event.Function)
		case event.Type == chidori.EventPaused:
			if r.broken = r.signalStream(ctx, event.AwaitedSignals); r.broken != nil {
				hangUp()
			}
		}
	})
}

func (r *run) signalStream(ctx context.Context, awaited []string) error {
	signal, ok := r.takeSignal(awaited)
	if !ok {
		r.parked = true
		r.say("Session %s waits for %s.", r.id, execution.Wait{Kind: execution.ForSignal, Names: awaited})
		return nil
	}
	_, err := r.backend.signal(ctx, chidori.Session{ID: r.id}, signal)
	return err
}
