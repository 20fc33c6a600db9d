select * from read_csv('{{ env_var("STORES") }}')
