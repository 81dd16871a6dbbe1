name: research
strategy: sequential
agents:
  - name: reader
    model: openai/gpt-4o-mini
    instructions: List the claims that the text makes.
  - name: writer
    model: openai/gpt-4o
    instructions: |
      Write a short brief from the list.
      Say which claims have no source.
