model         = "openai/gpt-4o"
shop_url      = "https://shop.example.com/api"
run_schedules = true
