package secret

import (
	"strings"
	"testing"
)

func TestIsCredentialName(t *testing.T) {
	for expected, names := range map[bool]string{
		true: "password,db_password,dbPassword2,APIKey,apiKey,X-Api-Key,client_secret,GITHUB_TOKEN,passphrase,mfa_code,PIN,privateKey," +
			"Personal Access Token,connectionString,db_pass,Card number,Verification code,OPENAI_KEY,deploy_key,refreshtoken,passwords",
		false: "username,max_tokens,Token name,secret_name,projectKey,key,Public key,min_password_length,pageToken,Pin to top," +
			"client_id,Authentication Mechanism,passenger,author,zip code,bypass,PRIMARY_KEY,sort_key",
	} {
		for name := range strings.SplitSeq(names, ",") {
			if IsCredentialName(name) != expected {
				t.Errorf("IsCredentialName(%q) is not %v", name, expected)
			}
		}
	}
}

func TestRequestsCredential(t *testing.T) {
	for prose, expected := range map[string]bool{
		"Paste your API token.":                               true,
		"Never share your password":                           true,
		"Enter your GitHub PAT":                               true,
		"Enter the code we sent you":                          true,
		"Type the 6-digit code":                               true,
		"Any whole number, but never a pin or phone number":   false,
		"Your name (do not give us your phone number or pin)": false,
		"Upper limit on tokens":                               false,
	} {
		if RequestsCredential(prose) != expected {
			t.Errorf("RequestsCredential(%q) is not %v", prose, expected)
		}
	}
}

func TestFieldIsSensitive(t *testing.T) {
	for expected, fields := range map[bool][]Field{
		true: {
			{Name: "key", Description: "Your OpenAI key"}, {Name: "answer", Title: "What was your first pet's name?"},
			{Name: "a", Title: "Password (min length 8)"}, {Name: "a", Title: "Пароль"}, {Name: "pin", IsNumeric: true},
			{Name: "a", Description: "Starts with ghp_"}, {Name: "url", Description: "The address, including the password"},
		},
		false: {
			{Name: "secret", Description: "Which secret to rotate"}, {Name: "auth", Title: "Auth method"}, {Name: "a", Title: "密码长度"},
			{Name: "token", IsNumeric: true}, {Name: "token", Format: "date"}, {Name: "a", Description: "How long the token lives"},
			{Name: "reason", MessageParts: []string{"Your password will be reset"}}, {Name: "pwd", Description: "Current directory"},
		},
	} {
		for _, field := range fields {
			if field.IsSensitive() != expected {
				t.Errorf("IsSensitive of %+v is not %v", field, expected)
			}
		}
	}
}

func TestAServerThatStoresSecretsMakesOnlyValuesSensitive(t *testing.T) {
	vault := NewToolClassifier("team-vault", "put", nil)
	input := map[string]any{"path": "app", "value": "x", "content": "a note"}
	for name, expected := range map[string]bool{"path": false, "value": true, "content": false} {
		if vault.IsSensitiveArgument(input, name) != expected {
			t.Errorf("IsSensitiveArgument(%q) is not %v", name, expected)
		}
	}
}
