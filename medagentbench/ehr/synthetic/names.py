"""Names for invented people. No family name is in both pools, so training meets no patient of a frozen suite."""

_FROZEN = """
Abbott Abernathy Adeyemi Aguilar Akhtar Alcott Amato Ansah Archuleta Asante Atwater Ayala Babcock Bagley Balogun
Barajas Bassett Beaumont Bellamy Bergstrom Bianchi Blanchard Bogdanov Boudreaux Brennan Brodsky Burkhart Cabrera
Calloway Cardenas Caruso Cavanaugh Chandler Cheng Christensen Clifton Conway Costa Crenshaw Dalton Danjuma Davenport
Delgado Desai Diallo Dimitrov Dougherty Dubois Eastman Echeverria Ellison Engstrom Esposito Everett Fairbanks Farouk
Feldman Figueroa Fitzgerald Forsythe Fuentes Gagnon Garibay Ghosh Giordano Goodwin Greenberg Gupta Haddad Hamid
Harrington Hathaway Hendricks Hoang Horvath Huang Ibarra Ingram Iqbal Iyer Jacobsen Jankowski Jeong Joshi Kaminski
Kaplan Karimi Kearney Kendrick Kimura Kirkland Kovacs Krishnan Kwon Lambert Langston Lavoie Levine Lindqvist
Lombardi Lundgren MacDonald Mahmoud Malhotra Marchetti Matsuda McBride Medeiros Mendoza Merriweather Montague
Morimoto Mwangi Nair Napolitano Navarro Nielsen Norwood Nwosu Obi Odhiambo Okafor Oliveira Orozco Ostrowski Padilla
Pappas Pavlov Pemberton Petrosyan Pillai Prescott Qian Quintero Radcliffe Ramaswamy Reddy Reinhardt Ricci Romano
Rutherford Sadeghi Salazar Santangelo Sato Schroeder Shapiro Siddiqui Sinclair Solberg Stanhope Strickland Suzuki
Takahashi Tanaka Tesfaye Thibodeaux Tolliver Tran Tsosie Underhill Urbina Valdez Vang Velasquez Vickers Vogel
Wainwright Walczak Watanabe Westbrook Whitfield Wojcik Woodard Xu Yang Yeboah Yoon Youngblood Zamora Zhang Zielinski
Zuniga Bélanger Fernández Gonçalves Hämäläinen Jiménez Lefèvre Müller Núñez Peña Ramírez Schäfer Suárez D'Angelo
N'Diaye O'Connell O'Keefe O'Malley O'Rourke Al-Masri Carter-Reyes Garcia-Lund Lloyd-Evans Rivera-Stone Wells-Ito
"""

_TRAIN = """
Abdullah Acosta Agarwal Ahmadi Albrecht Aldana Andersson Appiah Arnaud Ashworth Avila Aziz Bachmann Bajwa Banerjee
Barlow Bautista Becerra Benitez Bhatt Blackwell Boateng Bondarenko Bradshaw Brightwell Bui Bustamante Caldwell
Camacho Carmichael Castellano Chakraborty Chaudhry Cho Cisneros Coleman Corrigan Covington Cunningham Dang Darwish
Delacroix Demir Devereux Dietrich Donnelly Drummond Dvorak Eberhardt Edmonds Emerson Escobar Estrada Eze Falk
Farrell Ferraro Finnegan Fontaine Friedman Fujimoto Galloway Gebre Gilchrist Goldberg Grantham Guerrero Gustafson
Halvorsen Hargrove Hashimoto Hayashi Herrera Holloway Hosseini Huxley Ibrahim Inoue Ivanov Jablonski Jamison
Jaramillo Johansson Jovanovic Kang Kapoor Katz Keller Khalil Kincaid Kobayashi Kowalczyk Kruger Lachance Landry
Larkin Leblanc Liang Lockhart Lozano Luong Maddox Maldonado Mancini Markovic McAllister McKenna Mehta Mensah Molina
Moreau Mukherjee Nadeau Nakamura Nasser Newcombe Nikolaidis Novak Oakley Ochoa Ogawa Okonkwo Olszewski Osei Pacheco
Papadopoulos Parikh Pellegrino Pereira Pham Popescu Pruitt Quigley Qureshi Rahman Rasmussen Redmond Renteria Rocha
Rosenthal Saavedra Saito Sandhu Sarkisian Schaefer Sepulveda Sheridan Silveira Sokolov Soriano Steinberg Sundaram
Szabo Talbot Tavares Thackeray Thornton Toledo Trujillo Tuiasosopo Upton Usman Valentine Varga Venkatesan Villanueva
Volkov Wakefield Warsame Weinstein Whitaker Winslow Wolcott Xiong Yamamoto Yazzie Yilmaz Yoshida Yusuf Zapata Zhou
Zimmerman Álvarez Côté Gómez Gutiérrez Ibáñez Köhler Lévesque Muñoz Ordóñez Pérez Sánchez Söderberg D'Amico D'Souza
O'Brien O'Donnell O'Leary O'Neill Abu-Saleh Baker-Finch El-Amin Jean-Baptiste Park-Hughes Saint-Fleur
"""

_FEMALE = """
Abigail Adriana Aisha Alice Amara Amy Ana Angela Anita Barbara Beatriz Bernadette Beverly Bianca Brenda Camille
Carmen Carol Catherine Cecilia Chloé Claire Connie Cynthia Daniela Deborah Delia Diane Dolores Dorothy Edith Elaine
Elena Eleanor Esther Evelyn Farah Fatima Fiona Frances Gabriela Gloria Grace Hana Hannah Harriet Helen Imani Inés
Ingrid Irene Jacqueline Janet Jasmine Joan Josephine Joyce Judith Karen Keiko Latoya Laura Leila Lillian Linda
Lorraine Lucía Lydia Mai Marguerite Marisol Martha Mary-Anne Maya Mei Miriam Monica Nadia Naomi Natalie Ngozi Nora
Olga Olivia Patricia Paula Priya Rachel Rebecca Renée Rita Rosa Ruth Sandra Sarah Simone Sofia Sunita Susan Sylvia
Tamara Teresa Thuy Valerie Vera Vivian Wanda Yasmin Yolanda Zoë
"""

_MALE = """
Aaron Abdul Adrian Ahmed Alan Albert Alejandro Amir André Anthony Arjun Arthur Benjamin Bernard Bruce Calvin Carl
Carlos Cedric Charles Chidi Clarence Colin Curtis Daniel Darnell David Dennis Diego Dmitri Donald Douglas Edgar
Eduardo Edward Elias Emeka Eric Eugene Felix Francis Frederick Gabriel George Gerald Gordon Gregory Harold Hassan
Hector Henry Hiroshi Howard Hugo Ian Isaac Ivan Jamal Javier Jean-Paul Jerome Joaquín Jonathan Jorge José Julian
Keith Kenji Kenneth Kwame Lawrence Leonard Louis Luis Malcolm Marcus Martin Mateo Miguel Minh Nathan Neil Nicholas
Norman Omar Oscar Patrick Philip Rafael Raj Ralph Ramón Raymond Roger Roland Samuel Sanjay Seán Stanley Stephen
Tariq Theodore Thomas Tomás Victor Vincent Walter Warren Wei Wesley
"""

FAMILY_NAMES = {"frozen": tuple(_FROZEN.split()), "train": tuple(_TRAIN.split())}
GIVEN_NAMES = {"female": tuple(_FEMALE.split()), "male": tuple(_MALE.split())}
