{{ weir.profile('monthly_sales', by="try_cast(month || '-01' as date)") }}
