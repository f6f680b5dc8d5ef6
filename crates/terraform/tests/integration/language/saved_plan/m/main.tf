variable "text" {}

output "loud" {
  value = upper(var.text)
}
