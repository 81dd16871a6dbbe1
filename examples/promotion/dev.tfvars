model         = "openai/gpt-4o-mini"
shop_url      = "https://shop.dev.example.com/api"
run_schedules = false
